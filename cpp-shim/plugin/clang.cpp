// What the plugin adds to clang's front end. build.rs makes this file's
// references to clang weak, so that opt and lld can load the library too.
#include "clang.h"

#if __has_include("clang/Sema/Sema.h")
#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/Lex/Pragma.h"
#include "clang/Lex/Preprocessor.h"
#include "clang/Sema/ParsedAttr.h"
#include "clang/Sema/Sema.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/xxhash.h"

#include <dlfcn.h>

using namespace clang;

// The host's lists, and not copies of ours.
extern template class llvm::Registry<ParsedAttrInfo>;
extern template class llvm::Registry<PragmaHandler>;

namespace {

constexpr char Name[] = "user_fiber_suspendpoint";

// The attribute, as an annotation that fiber/marks.rs reads.
struct SuspendPoint : ParsedAttrInfo {
  SuspendPoint() {
    static constexpr Spelling Known[] = {{ParsedAttr::AS_GNU, Name}};
    Spellings = Known;
  }

  bool diagAppertainsToDecl(Sema &S, const ParsedAttr &A,
                            const Decl *D) const override {
    return isa<FunctionDecl>(D) || reject(S, A);
  }

  bool diagAppertainsToStmt(Sema &S, const ParsedAttr &A,
                            const Stmt *) const override {
    return reject(S, A);
  }

  AttrHandling handleDeclAttribute(Sema &S, Decl *D,
                                   const ParsedAttr &A) const override {
    annotate(S, D, A);
    // A virtual call does not name its callee, so the file itself gets a mark.
    auto *Method = dyn_cast<CXXMethodDecl>(D);
    if (Method &&
        (Method->isVirtualAsWritten() || Method->getParent()->getNumBases())) {
      ASTContext &Context = S.getASTContext();
      auto *Mark = VarDecl::Create(
          Context, Context.getTranslationUnitDecl(), A.getLoc(), A.getLoc(),
          &Context.Idents.get(Name), Context.CharTy, nullptr, SC_Static);
      Mark->addAttr(UsedAttr::CreateImplicit(Context));
      annotate(S, Mark, A);
      // The first keeps it in a precompiled header, and the second has it
      // emitted.
      Context.getTranslationUnitDecl()->addHiddenDecl(Mark);
      S.WeakTopLevelDecls().push_back(Mark);
    }
    return AttributeApplied;
  }

  static void annotate(Sema &S, Decl *D, const ParsedAttr &A) {
    D->addAttr(AnnotateAttr::Create(S.getASTContext(), Name, nullptr, 0,
                                    A.getRange()));
  }

  static bool reject(Sema &S, const ParsedAttr &A) {
    DiagnosticsEngine &Engine = S.getDiagnostics();
    Engine.Report(A.getLoc(),
                  Engine.getCustomDiagID(
                      DiagnosticsEngine::Error,
                      "'user_fiber_suspendpoint' applies only to functions; "
                      "put it on the function that suspends"));
    return false;
  }
};

// share/wasmlower/plugin.cfg explains this. The output gets the line markers
// of an included file that has the plugin's path, with the hash as a line.
struct CacheKey : PragmaHandler {
  CacheKey() : PragmaHandler("wasmlower_cache_key") {}

  void HandlePragma(Preprocessor &PP, PragmaIntroducer Introducer,
                    Token &) override {
    Dl_info Self;
    if (!PP.isPreprocessedOutput() || !dladdr(::Name, &Self))
      return;
    auto Plugin = llvm::MemoryBuffer::getFile(Self.dli_fname);
    if (!Plugin)
      return;
    uint64_t Line = llvm::xxh3_64bits((*Plugin)->getBuffer()) % INT32_MAX + 1;
    auto Text = llvm::MemoryBuffer::getMemBufferCopy(
        "#line " + std::to_string(Line) + "\n", Self.dli_fname);
    PP.DiscardUntilEndOfDirective();
    PP.EnterSourceFile(PP.getSourceManager().createFileID(std::move(Text),
                                                          SrcMgr::C_System, 0,
                                                          0, Introducer.Loc),
                       nullptr, Introducer.Loc);
  }
};

} // namespace

void wasmlower::extendClang() {
  // clang::Decl::addAttr
  if (!dlsym(RTLD_DEFAULT, "_ZN5clang4Decl7addAttrEPNS_4AttrE"))
    return;
  static ParsedAttrInfoRegistry::Add<SuspendPoint> Attribute(Name, "");
  static PragmaHandlerRegistry::Add<CacheKey> Pragma("wasmlower_cache_key", "");
}
#else
void wasmlower::extendClang() {}
#endif
