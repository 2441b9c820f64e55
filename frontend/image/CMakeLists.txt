if(CLEAVE_STATIC AND NOT CLEAVE_PINNED_DEPENDENCIES) # Debian has no archive of ISA-L
  set(deflate zlib)
  cleave_find_module(DEFLATE zlib zlib1g-dev)
else()
  set(deflate isal)
  cleave_find_module(DEFLATE libisal libisal-dev)
endif()
cleave_find_module(STB stb libstb-dev)
cleave_find_module(TURBOJPEG libturbojpeg libturbojpeg0-dev)
cleave_skip_if_missing("the image library")

cleave_add_library(image OUTPUT cleave-image
  SOURCES
    src/bands.c
    src/call.c
    src/convert.c
    src/deflate_${deflate}.c
    src/exif.c
    src/groups.c
    src/input.c
    src/jpeg_read.c
    src/jpeg_write.c
    src/opacity.c
    src/orientation.c
    src/output.c
    src/pfm_read.c
    src/pictures.c
    src/png_read.c
    src/png_write.c
    src/pnm_write.c
    src/primaries.c
    src/radiance_header.c
    src/radiance_read.c
    src/radiance_row.c
    src/read.c
    src/stb.c
    src/text.c
    src/write.c
  USES collections kernels runtime
  LINKS PkgConfig::DEFLATE PkgConfig::TURBOJPEG m ${CMAKE_DL_LIBS})
target_include_directories(cleave_image_objects SYSTEM PRIVATE ${STB_INCLUDE_DIRS})

# OpenEXR is not linked but opened at run time, by the names of the libraries that these headers fit.
if(NOT CLEAVE_STATIC AND NOT CLEAVE_PINNED_DEPENDENCIES)
  pkg_check_modules(OPENEXR QUIET IMPORTED_TARGET GLOBAL OpenEXR>=3.1)
endif()
if(TARGET PkgConfig::OPENEXR)
  target_sources(cleave_image_objects PRIVATE
    src/exr_chunks.c src/exr_header.c src/exr_library.c src/exr_read.c src/exr_rgba.c)
  target_include_directories(cleave_image_objects SYSTEM PRIVATE ${OPENEXR_INCLUDE_DIRS})
  foreach(link IN LISTS OPENEXR_LINK_LIBRARIES)
    file(REAL_PATH ${link} file)
    if(file MATCHES "/(lib(OpenEXR(Core)?)(-[0-9_]+)?\\.so\\.[0-9]+)[.0-9]*$")
      set_property(SOURCE src/exr_library.c APPEND PROPERTY
        COMPILE_DEFINITIONS CLV_SONAME_${CMAKE_MATCH_2}="${CMAKE_MATCH_1}")
    endif()
  endforeach()
else()
  message(STATUS "No OpenEXR input: it needs Debian's libopenexr-dev, and a build that is not static")
  target_sources(cleave_image_objects PRIVATE src/exr_absent.c)
endif()

# stb_image leaves unused static functions behind, and on damaged files lets its arithmetic wrap.
set_source_files_properties(src/stb.c PROPERTIES
  COMPILE_OPTIONS "-Wno-unused-function;-fwrapv;-fno-sanitize=shift")
