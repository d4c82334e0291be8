add_library(stepped_clock MODULE stepped_clock.c)

add_library(fast_clock MODULE fast_clock.c)
target_include_directories(fast_clock PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(fast_clock PRIVATE ${CMAKE_DL_LIBS})
