# cmake -DASSETS=FOLDER -DOUTPUT=FILE.c -P embed.cmake
# Builds the HTML page's style sheets and scripts into the program, so that it needs no data files.

function(embed name pattern)
  file(GLOB paths ${ASSETS}/${pattern})
  file(APPEND ${OUTPUT} "const unsigned char ${name}[] = {\n")
  foreach(path IN LISTS paths)
    file(READ ${path} digits HEX)
    string(REGEX REPLACE "(..)" "0x\\1," bytes "${digits}")
    file(APPEND ${OUTPUT} "${bytes}\n")
  endforeach()
  file(APPEND ${OUTPUT} "0};\n")
endfunction()

file(WRITE ${OUTPUT} "#include \"render/html/assets.h\"\n")
embed(page_style *.css)
embed(page_script *.js)
