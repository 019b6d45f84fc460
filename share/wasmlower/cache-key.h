#pragma clang system_header
#pragma wasmlower_cache_key
