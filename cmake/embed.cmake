# embed_file(<file> <output>) writes the file's bytes as the contents of an array's initialiser.
function(embed_file file output)
    file(READ ${file} bytes HEX)
    string(REGEX REPLACE ".." "0x\\0," bytes ${bytes})
    file(CONFIGURE OUTPUT ${output} CONTENT "${bytes}\n")
endfunction()
