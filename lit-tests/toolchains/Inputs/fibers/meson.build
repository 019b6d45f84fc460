project('workers', 'c', default_options: ['optimization=2'])
executable('app', 'main.c', 'work.c', dependencies: dependency('threads'))
