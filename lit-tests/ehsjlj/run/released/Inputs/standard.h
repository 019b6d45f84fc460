// The standard library's types, which each side fills and the other reads.
#include <any>
#include <array>
#include <bitset>
#include <deque>
#include <filesystem>
#include <forward_list>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <memory_resource>
#include <optional>
#include <sstream>
#include <string>
#include <unordered_map>
#include <variant>
#include <vector>

struct Everything {
  std::string text;
  std::vector<int> vector;
  std::vector<bool> bits;
  std::deque<int> deque;
  std::list<int> list;
  std::forward_list<int> forward;
  std::map<int, std::string> map;
  std::unordered_map<std::string, int> hashed;
  std::function<int(int)> function;
  std::shared_ptr<int> shared;
  std::unique_ptr<int> unique;
  std::optional<double> optional;
  std::variant<int, std::string> variant;
  std::any any;
  std::filesystem::path path;
  std::exception_ptr error;
  std::stringstream stream;
  std::pmr::synchronized_pool_resource pool;
  std::vector<int>::reverse_iterator last;
  int end = 0;
};

// Each side has its own copy of these.
static void fill(Everything &all, int n) {
  all.text += std::string(10 * n, 't');
  all.vector.push_back(n), all.bits.push_back(n & 1), all.deque.push_front(n);
  all.list.push_back(n), all.forward.push_front(n);
  all.map[n] = "mapped", all.hashed["key " + std::to_string(n)] = n;
  all.function = [n, earlier = all.function](int x) {
    return x * n + (earlier ? earlier(x) : 0);
  };
  all.shared = std::make_shared<int>(n), all.unique = std::make_unique<int>(n);
  all.optional = n + 0.5, all.variant = std::to_string(n), all.any = n;
  all.path /= std::to_string(n);
  all.error = std::make_exception_ptr(std::range_error(std::to_string(n)));
  all.stream << n << ' ';
  std::pmr::memory_resource *volatile pool = &all.pool;
  all.pool.deallocate(pool->allocate(8 * n), 8 * n);
  all.last = all.vector.rbegin(), all.end = n;
}

static std::string describe(Everything &all) {
  std::ostringstream out;
  out << all.text.size() << ' ' << all.vector.back() << all.bits.back()
      << all.deque.front() << all.list.back() << all.forward.front() << ' '
      << all.map.rbegin()->first << all.hashed.at("key 1") << all.hashed.size()
      << ' ' << all.function(10) << ' ' << *all.shared << *all.unique << ' '
      << *all.optional << ' ' << std::get<1>(all.variant)
      << std::any_cast<int>(all.any) << ' ' << all.path.string() << ' '
      << all.stream.str() << *all.last << all.end << ' ';
  try {
    std::rethrow_exception(all.error);
  } catch (const std::runtime_error &error) {
    out << error.what();
  }
  return out.str();
}

// The stored object's.
void fill_in_old_code(Everything &, int);
std::string describe_in_old_code(Everything &);
// These are passed in ways that depend on libc++'s configuration.
int add_in_old_code(std::unique_ptr<int>, std::shared_ptr<int>,
                    std::pair<int, int>, std::array<int, 1>::iterator,
                    std::string_view::iterator, std::vector<bool>::iterator);
long parse_in_old_code(const char *);
// Sorts with a comparator that may throw, and says which clock it has.
int sort_in_old_code(int *, int (*)(const void *, const void *));
