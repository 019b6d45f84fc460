// When an exception leaves an embind coroutine, its promise is rejected with
// whatever this throws. Emscripten's own version has never seen the exception.
addToLibrary({
  __cxa_rethrow__deps : [ "__wasmlower_describe_exception", "$UTF8ToString" ],
  __cxa_rethrow : () => {
    throw new Error(UTF8ToString(___wasmlower_describe_exception()));
  },
});
