cmake_minimum_required(VERSION 3.16)
project(gr-rffid LANGUAGES NONE)

# The interpreter must be one that has GNU Radio, which the first on PATH often isn't.
if(NOT Python_EXECUTABLE)
    foreach(python $ENV{VIRTUAL_ENV}/bin/python3 $ENV{CONDA_PREFIX}/bin/python3 /usr/bin/python3)
        execute_process(COMMAND ${python} -c "from gnuradio import gr"
                        RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
        if(NOT failed AND NOT python STREQUAL "/bin/python3")
            set(Python_EXECUTABLE ${python} CACHE FILEPATH "The Python that has GNU Radio")
            break()
        endif()
    endforeach()
endif()
if(NOT Python_EXECUTABLE)
    message(FATAL_ERROR "No Python has GNU Radio. Install it, or give -DPython_EXECUTABLE=...")
endif()

set(probe ${Python_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/cmake/probe.py)
execute_process(COMMAND ${probe} site ${CMAKE_INSTALL_PREFIX}
                OUTPUT_VARIABLE site OUTPUT_STRIP_TRAILING_WHITESPACE)
set(GR_PYTHON_DIR ${site} CACHE STRING "Where Python modules go, relative to the prefix")
execute_process(COMMAND ${probe} missing OUTPUT_VARIABLE missing OUTPUT_STRIP_TRAILING_WHITESPACE)
if(missing)
    message(WARNING "gr-rffid won't run until its Python packages are installed:\n"
                    "  ${Python_EXECUTABLE} -m pip install ${missing}\n"
                    "Or install for the environment that has them: ./run cmake -B build")
endif()

set(no_caches PATTERN __pycache__ EXCLUDE)
install(DIRECTORY python/rffid gr-rffid/apps/rffid_cli DESTINATION ${GR_PYTHON_DIR} ${no_caches})
install(DIRECTORY gr-rffid/gnuradio/rffid DESTINATION ${GR_PYTHON_DIR}/gnuradio ${no_caches})
install(DIRECTORY models flowgraphs gr-rffid/grc DESTINATION ${GR_PYTHON_DIR}/rffid/share)
install(DIRECTORY gr-rffid/grc/ DESTINATION share/gnuradio/grc/blocks)
configure_file(cmake/rffid.in rffid @ONLY)
install(PROGRAMS ${CMAKE_CURRENT_BINARY_DIR}/rffid DESTINATION bin)

add_custom_target(uninstall ${CMAKE_COMMAND} -P ${CMAKE_CURRENT_SOURCE_DIR}/cmake/uninstall.cmake)

enable_testing()
add_test(NAME pytest COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run pytest
         WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
