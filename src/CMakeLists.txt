# A layer is a folder and a static library, joules_FOLDER. It may include only itself and the layers
# that it USES, which must come before it here. scripts/check-layers reads these lines.
function(add_layer folder)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" EXCEPT USES)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.c)
  if(layer_EXCEPT)
    list(FILTER sources EXCLUDE REGEX ${layer_EXCEPT})
  endif()
  list(TRANSFORM layer_USES PREPEND joules_)
  add_library(joules_${folder} STATIC ${sources})
  target_link_libraries(joules_${folder} PUBLIC ${layer_USES})
  set_target_properties(joules_${folder} PROPERTIES C_VISIBILITY_PRESET hidden)
endfunction()

add_layer(base)
add_layer(model USES base)
add_layer(timeline USES base model)
add_layer(analysis USES base model timeline)
add_layer(formats USES base model)
add_layer(sensors USES base model formats)
add_layer(control USES base model sensors)
add_layer(monitor USES base model analysis formats sensors)
add_layer(render USES base model)
add_layer(api USES base model analysis formats monitor render)
add_layer(ranges USES base model monitor)
# Without the programs' main files, so that joules-NAME programs and tests can link it.
add_layer(tools USES base model timeline analysis formats sensors control monitor render
  EXCEPT "/src/tools/(jpwr/hdf5/|tokens/curl/|(.*/)?main\\.c$)")

target_include_directories(joules_base PUBLIC ${PROJECT_SOURCE_DIR}/include .)
target_compile_definitions(joules_base PUBLIC JOULES_VERSION="${PROJECT_VERSION}")
target_link_libraries(joules_base PUBLIC m Threads::Threads ${CMAKE_DL_LIBS})

# The fit's loops over the lags are so short that counting them costs as much as their arithmetic.
set_source_files_properties(analysis/phases/equations.c analysis/phases/fit.c
  PROPERTIES COMPILE_OPTIONS -funroll-loops)

# The HTML pages' style and scripts are compiled in.
set(assets_folder ${CMAKE_CURRENT_SOURCE_DIR}/render/html/assets)
set(embed ${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
file(GLOB assets CONFIGURE_DEPENDS ${assets_folder}/*)
add_custom_command(OUTPUT assets.c DEPENDS ${assets} ${embed} VERBATIM
  COMMAND ${CMAKE_COMMAND} -DASSETS=${assets_folder} -DOUTPUT=assets.c -P ${embed})
target_sources(joules_render PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/assets.c)
