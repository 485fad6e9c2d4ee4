add_subdirectory(stand_ins)
