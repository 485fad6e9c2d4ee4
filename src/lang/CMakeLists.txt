add_subdirectory(text)
add_subdirectory(cel)
add_subdirectory(gotemplate)
add_subdirectory(jq)
