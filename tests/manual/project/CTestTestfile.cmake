add_test(program ./my_program)
