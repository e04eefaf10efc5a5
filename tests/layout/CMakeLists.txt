hone_add_test(layout unit "${HONE_PYTHON}" -m pytest -q "${CMAKE_CURRENT_SOURCE_DIR}/test_layout.py")
