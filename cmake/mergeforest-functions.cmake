# What add_subdirectory() and find_package() have in common.

function(_mergeforest_import archive headers system_libraries adapter)
  add_library(mergeforest::mergeforest STATIC IMPORTED ${ARGN})
  set_target_properties(mergeforest::mergeforest PROPERTIES
    IMPORTED_LOCATION "${archive}"
    INTERFACE_INCLUDE_DIRECTORIES "${headers}"
    INTERFACE_LINK_LIBRARIES "${system_libraries}"
    MERGEFOREST_ADAPTER "${adapter}")
endfunction()

# Adds the adapter and the library to the target that builds the FlexFringe program.
function(mergeforest_add_to_flexfringe target)
  get_target_property(adapter mergeforest::mergeforest MERGEFOREST_ADAPTER)
  target_sources(${target} PRIVATE "${adapter}")
  # target_link_libraries() refuses to mix its two signatures, and the host may use either.
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES mergeforest::mergeforest)
endfunction()
