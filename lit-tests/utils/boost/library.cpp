// Boost.Context's ucontext back end and Boost.Fiber, as one file.
#include <libs/context/src/fiber.cpp>

#include <libs/fiber/src/algo/algorithm.cpp>
#include <libs/fiber/src/algo/round_robin.cpp>
#include <libs/fiber/src/barrier.cpp>
#include <libs/fiber/src/condition_variable.cpp>
#include <libs/fiber/src/context.cpp>
#include <libs/fiber/src/fiber.cpp>
#include <libs/fiber/src/future.cpp>
#include <libs/fiber/src/mutex.cpp>
#include <libs/fiber/src/properties.cpp>
#include <libs/fiber/src/scheduler.cpp>

// Boost's own asks for signals and resource limits.
namespace boost::context {
bool stack_traits::is_unbounded() noexcept { return true; }
std::size_t stack_traits::page_size() noexcept { return 4096; }
std::size_t stack_traits::default_size() noexcept { return 128 * 1024; }
std::size_t stack_traits::minimum_size() noexcept { return 8 * 1024; }
std::size_t stack_traits::maximum_size() noexcept { return -1; }
} // namespace boost::context
