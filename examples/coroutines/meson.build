project('account', 'cpp', default_options: ['cpp_std=c++20', 'optimization=2'])
executable('account', 'main.cpp')
