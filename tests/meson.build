subdir('unit')
subdir('tools')
if get_option('fuzz')
  subdir('fuzz')
endif
