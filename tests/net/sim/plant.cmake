# cmake -DSOURCE=<file> -DCOPY=<file> -DSOUND=<text> -DFAULTY=<text> -P plant.cmake
file(READ ${SOURCE} code)
string(FIND "${code}" "${SOUND}" position)
if(position EQUAL -1)
  message(FATAL_ERROR "${SOURCE} no longer has '${SOUND}': update tests/net/sim/CMakeLists.txt")
endif()
string(REPLACE "${SOUND}" "${FAULTY}" code "${code}")
file(WRITE ${COPY} "${code}")
