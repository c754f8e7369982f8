# Builds the library, without the command line, for C and C++ programs. See docs/embedding.md.
cmake_minimum_required(VERSION 3.21)

file(STRINGS Cargo.toml version_line REGEX "^version = " LIMIT_COUNT 1)
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(mergeforest VERSION ${version} LANGUAGES CXX)

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
find_program(MERGEFOREST_CARGO cargo HINTS "$ENV{CARGO_HOME}/bin" "$ENV{HOME}/.cargo/bin" REQUIRED)

set(archive "${PROJECT_BINARY_DIR}/libmergeforest.a")

# As with CXX, the variable counts as it was when the build was first configured.
set(CARGO_BUILD_TARGET "$ENV{CARGO_BUILD_TARGET}" CACHE STRING "The target to build mergeforest for")
set(cargo_environment "CARGO_TARGET_DIR=${PROJECT_BINARY_DIR}/cargo" "CXX=${CMAKE_CXX_COMPILER}")
if(CARGO_BUILD_TARGET)
  list(APPEND cargo_environment "CARGO_BUILD_TARGET=${CARGO_BUILD_TARGET}")
endif()

# The C++ half is compiled by Cargo, and must see the same standard library as its users.
separate_arguments(flags NATIVE_COMMAND "${CMAKE_CXX_FLAGS}")
list(APPEND flags "$<TARGET_PROPERTY:mergeforest_shared,COMPILE_OPTIONS>")
set(abi_flags "$<JOIN:$<FILTER:${flags},INCLUDE,^(-D_GLIBCXX|-stdlib=)>, >")

# Cargo decides what is out of date. Learning is too slow unoptimised, so Debug gets release too.
add_custom_target(mergeforest_cargo ALL
  COMMAND ${CMAKE_COMMAND} -E env ${cargo_environment} "CXXFLAGS=${abi_flags}"
          ${CMAKE_COMMAND} "-DCARGO=${MERGEFOREST_CARGO}" "-DARCHIVE=${archive}"
          -P cmake/build-archive.cmake
  BYPRODUCTS "${archive}"
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
  USES_TERMINAL VERBATIM)

# Cargo's own shared library can export the C ABI alone, so ours is linked from the archive.
file(CONFIGURE OUTPUT empty.cpp CONTENT "")
add_library(mergeforest_shared SHARED "${PROJECT_BINARY_DIR}/empty.cpp")
add_library(mergeforest::shared ALIAS mergeforest_shared)
add_dependencies(mergeforest_shared mergeforest_cargo)
set_target_properties(mergeforest_shared PROPERTIES
  OUTPUT_NAME mergeforest
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  EXPORT_NAME shared
  LINK_DEPENDS "${archive}")
target_include_directories(mergeforest_shared INTERFACE
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>"
  "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")

set(system_libraries pthread ${CMAKE_DL_LIBS} m)
if(APPLE)
  # The crate sysinfo, which tells how much memory there is, needs these.
  set(frameworks "-framework CoreFoundation" "-framework IOKit")
  list(APPEND system_libraries objc)
  target_link_libraries(mergeforest_shared PRIVATE
    "-Wl,-force_load,${archive}" ${system_libraries} ${frameworks})
else()
  target_link_libraries(mergeforest_shared PRIVATE
    -Wl,--whole-archive "${archive}" -Wl,--no-whole-archive ${system_libraries})
  target_link_options(mergeforest_shared PRIVATE
    "LINKER:--gc-sections,--strip-debug,--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map")
endif()

# A C program's linker does not add the C++ runtime by itself.
set(cxx_runtime ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
list(FILTER cxx_runtime INCLUDE REGEX "c\\+\\+")
list(PREPEND system_libraries ${cxx_runtime})
list(REMOVE_DUPLICATES system_libraries)
list(JOIN system_libraries " -l" private_libraries)
list(JOIN frameworks " " private_frameworks)
string(STRIP "${private_libraries} ${private_frameworks}" private_libraries)
list(APPEND system_libraries ${frameworks})

include(cmake/mergeforest-functions.cmake)
_mergeforest_import("${archive}" "${PROJECT_SOURCE_DIR}/include" "${system_libraries}"
  "${PROJECT_SOURCE_DIR}/cpp/flexfringe_adapter.cpp" GLOBAL)
add_dependencies(mergeforest::mergeforest mergeforest_cargo)

set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/mergeforest")
set(adapter_folder "${CMAKE_INSTALL_DATADIR}/mergeforest")
configure_package_config_file(cmake/mergeforest-config.cmake.in package/mergeforest-config.cmake
  INSTALL_DESTINATION "${package_folder}"
  PATH_VARS CMAKE_INSTALL_LIBDIR CMAKE_INSTALL_INCLUDEDIR adapter_folder)
# A release keeps the programs of earlier ones working, so a request for 0.1 takes 0.2.
write_basic_package_version_file(package/mergeforest-config-version.cmake
  COMPATIBILITY SameMajorVersion)

# Relative to the .pc file, so that `cmake --install --prefix` and moving the prefix both work.
file(RELATIVE_PATH lib_to_include "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
configure_file(cmake/mergeforest.pc.in mergeforest.pc @ONLY)
configure_file(cmake/mergeforest-link.pc.in mergeforest-link.pc @ONLY)
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/mergeforest-static")
file(CREATE_LINK ../libmergeforest.a "${PROJECT_BINARY_DIR}/mergeforest-static/libmergeforest.a"
  SYMBOLIC)

install(TARGETS mergeforest_shared EXPORT mergeforest-shared)
install(EXPORT mergeforest-shared NAMESPACE mergeforest:: DESTINATION "${package_folder}")
install(FILES "${archive}" TYPE LIB)
install(DIRECTORY "${PROJECT_BINARY_DIR}/mergeforest-static" TYPE LIB)
install(FILES include/mergeforest.h include/mergeforest.hpp TYPE INCLUDE)
install(FILES cpp/flexfringe_adapter.cpp DESTINATION "${adapter_folder}")
install(DIRECTORY ini DESTINATION "${adapter_folder}")
install(DIRECTORY "${PROJECT_BINARY_DIR}/package/" DESTINATION "${package_folder}")
install(FILES cmake/mergeforest-functions.cmake DESTINATION "${package_folder}")
install(FILES "${PROJECT_BINARY_DIR}/mergeforest.pc" "${PROJECT_BINARY_DIR}/mergeforest-link.pc"
  DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
