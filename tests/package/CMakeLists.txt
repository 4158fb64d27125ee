# Dagr as a user gets it. A sanitized library could not be linked as the README says.
if(NOT DAGR_SANITIZE)
    add_test(NAME package
        COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check.sh ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
endif()
