add_subdirectory(tree)
add_subdirectory(link)
add_subdirectory(work)
add_subdirectory(sim)
