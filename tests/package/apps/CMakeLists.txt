# Each app is linked with the shared libraries, and then with each suffix in `twins`.
foreach(suffix "" ${twins})
  add_executable(squares${suffix} squares.c)
  cleave_add_kernels(squares${suffix} SOURCE squares.cl)
  target_link_libraries(squares${suffix} PRIVATE Cleave::runtime${suffix})

  add_executable(counts${suffix} counts.c)
  target_link_libraries(counts${suffix} PRIVATE Cleave::kernels${suffix})

  if(TARGET Cleave::image)
    add_executable(picture${suffix} picture.c)
    target_link_libraries(picture${suffix} PRIVATE Cleave::image${suffix})
  endif()
endforeach()
