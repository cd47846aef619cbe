subdir('unit')
subdir('tools')
