// What the plugin adds to clang's front end. build.rs makes this file's
// references to clang weak, so that opt and lld can load the library too.
#include "clang.h"

#if __has_include("clang/Sema/Sema.h")
#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/Basic/TargetInfo.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendPluginRegistry.h"
#include "clang/Lex/HeaderSearchOptions.h"
#include "clang/Lex/Pragma.h"
#include "clang/Lex/Preprocessor.h"
#include "clang/Sema/ParsedAttr.h"
#include "clang/Sema/Sema.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/xxhash.h"

#include <dlfcn.h>

using namespace clang;

// The host's lists, and not copies of ours.
extern template class llvm::Registry<ParsedAttrInfo>;
extern template class llvm::Registry<PluginASTAction>;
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

// portable.cfg serves both WASI and Emscripten, and a config file cannot test
// the target. So under emcc, what it says of WASI's headers is undone here.
bool isPortableUnderEmcc(const Preprocessor &PP) {
  auto *Option =
      llvm::cl::getRegisteredOptions().lookup("wasmlower-unwind-runtime");
  return PP.getTargetInfo().getTriple().isOSEmscripten() && Option &&
         Option->getNumOccurrences();
}

void useEmscriptensHeaders(Preprocessor &PP) {
  HeaderSearch &Search = PP.getHeaderSearchInfo();
  std::string Root = Search.getHeaderSearchOpts().Sysroot + "/include";
  for (DirectoryLookup &Lookup : Search.search_dir_range()) {
    bool IsLibCxx = Lookup.getName().ends_with("/include/wasmlower/c++");
    if (!IsLibCxx &&
        !Lookup.getName().ends_with("/wasmlower/sysroot/other-headers"))
      continue;
    if (auto Directory = PP.getFileManager().getOptionalDirectoryRef(
            IsLibCxx ? Root + "/c++/v1" : Root))
      Lookup =
          DirectoryLookup(*Directory, SrcMgr::C_System, /*isFramework=*/false);
  }
}

// Of all that a plugin can add, only this runs before a precompiled header is
// checked against the options.
struct Setup : PluginASTAction {
  ActionType getActionType() override { return AddBeforeMainAction; }

  bool ParseArgs(const CompilerInstance &CI,
                 const std::vector<std::string> &) override {
    if (isPortableUnderEmcc(CI.getPreprocessor())) {
      useEmscriptensHeaders(CI.getPreprocessor());
      // emcc asks for this unless it is to catch in JavaScript.
      const_cast<LangOptions &>(CI.getLangOpts()).IgnoreExceptions = false;
    }
    // That is all, so clang need not ask for a consumer.
    return false;
  }

  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &,
                                                 StringRef) override {
    return nullptr;
  }
};

// share/wasmlower/plugin.cfg explains this. The output gets the line markers
// of an included file that has the plugin's path, with the hash as a line.
struct CacheKey : PragmaHandler {
  CacheKey() : PragmaHandler("wasmlower_cache_key") {}

  void HandlePragma(Preprocessor &PP, PragmaIntroducer Introducer,
                    Token &) override {
    // The preprocessor alone does not run Setup.
    if (isPortableUnderEmcc(PP))
      useEmscriptensHeaders(PP);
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
  static FrontendPluginRegistry::Add<Setup> Action("wasmlower-setup", "");
  static PragmaHandlerRegistry::Add<CacheKey> Pragma("wasmlower_cache_key", "");
}
#else
void wasmlower::extendClang() {}
#endif
