add_subdirectory(image)
if(TARGET Cleave::image)
  add_subdirectory(cli)
endif()
