# Prints the milliseconds that the best of some rounds of one case took.
def fibonacci(n) = n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2)

CASES = {
  "calls" => -> { fibonacci(26) },
  "strings" => -> { (1..20_000).map { |n| (n * 7919 % 1009).to_s }.tally.sort.join.upcase },
  "switch" => lambda {
    fiber = Fiber.new { loop { Fiber.yield } }
    10_000.times { fiber.resume }
  },
}

if ARGV[0] == "frames"
  [[1]].each { |row| row.sort_by { GC.start } }
else
  GC.disable
  times = Array.new(25) do
    start = Process.clock_gettime(Process::CLOCK_MONOTONIC)
    CASES.fetch(ARGV[0]).call
    Process.clock_gettime(Process::CLOCK_MONOTONIC) - start
  end
  puts times.min * 1000
end
