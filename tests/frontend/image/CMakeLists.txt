pkg_check_modules(ZLIB IMPORTED_TARGET zlib)
if(NOT ZLIB_FOUND)
  message(FATAL_ERROR "The image tests need zlib as their reference (Debian: zlib1g-dev)")
endif()

cleave_add_test(image
  SOURCES fixture.c input.c jpeg.c output.c pfm.c pictures.c png.c png_read.c png_write.c pnm.c
          radiance.c
  LINKS Cleave::image_static PkgConfig::ZLIB PkgConfig::TURBOJPEG)

if(TARGET PkgConfig::OPENEXR AND NOT CLEAVE_SANITIZE STREQUAL thread) # it cannot see into OpenEXR
  # Apart from the rest, each of whose processes would otherwise load the C++ library.
  cleave_add_test(exr SOURCES fixture.c exr.c LINKS Cleave::image_static PkgConfig::OPENEXR m)
endif()

# output.c plays file systems that lack nameless files or links, and interrupts writes.
target_link_options(test_image PRIVATE LINKER:--wrap=open64,--wrap=linkat,--wrap=write)
