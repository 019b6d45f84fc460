__attribute__((import_module("env"), import_name("fetch"))) int fetch(int key);

__attribute__((export_name("sum"))) int sum(int count) {
  return count == 0 ? 0 : sum(count - 1) + count * fetch(count);
}
