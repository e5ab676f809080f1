set_tests_properties(app.lessons_test PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 900)
