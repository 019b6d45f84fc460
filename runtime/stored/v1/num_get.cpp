// What objects that were compiled with libc++ 19's headers may call, and later
// versions lack. They are members of `__num_get`, which a program needs if it
// parses numbers through an iterator of its own.
#include <locale>

namespace wasmlower {

using std::ios_base;
using std::string;

template <typename Char> struct Parser : std::__num_get<Char> {
  using Base = std::__num_get<Char>;

  static string prepare(ios_base &stream, Char &separator) {
    Char unused[Base::__int_chr_cnt];
    return Base::__stage2_int_prep(stream, unused, separator);
  }
};

// `code` is how a symbol spells the type.
#define DEFINE_MEMBERS(Char, code)                                             \
  string prepare(ios_base &,                                                   \
                 Char &) __asm__("_ZNSt5__wl19__num_getI" code                 \
                                 "E17__stage2_int_prepERNS_8ios_baseER" code); \
  string prepare(ios_base &stream, Char &separator) {                          \
    return Parser<Char>::prepare(stream, separator);                           \
  }                                                                            \
                                                                               \
  const Char *widen(const Parser<Char> *, ios_base &, Char *) __asm__(         \
      "_ZNKSt5__wl19__num_getI" code "E10__do_widenERNS_8ios_baseEP" code);    \
  const Char *widen(const Parser<Char> *self, ios_base &stream, Char *atoms) { \
    return self->__do_widen(stream, atoms);                                    \
  }                                                                            \
                                                                               \
  const char *widen_narrow(const Parser<Char> *, ios_base &, char *) __asm__(  \
      "_ZNKSt5__wl19__num_getI" code "E12__do_widen_pERNS_8ios_baseEPc");      \
  const char *widen_narrow(const Parser<Char> *, ios_base &, char *) {         \
    return std::__num_get_base::__src;                                         \
  }                                                                            \
                                                                               \
  int step(Char, int, char *, char *&, unsigned &, Char, const string &,       \
           unsigned *, unsigned *&,                                            \
           Char *) __asm__("_ZNSt5__wl19__num_getI" code                       \
                           "E17__stage2_int_loopE" code "iPcRS2_Rj" code       \
                           "RKNS_12basic_stringIcNS_11char_traitsIcEENS_"      \
                           "9allocatorIcEEEEPjRSD_PK" code);                   \
  int step(Char next, int base, char *digits, char *&digits_end,               \
           unsigned &count, Char separator, const string &grouping,            \
           unsigned *groups, unsigned *&groups_end, Char *atoms) {             \
    return Parser<Char>::__stage2_int_loop(next, base, digits, digits_end,     \
                                           count, separator, grouping, groups, \
                                           groups_end, atoms);                 \
  }

DEFINE_MEMBERS(char, "c")
DEFINE_MEMBERS(wchar_t, "w")
} // namespace wasmlower
