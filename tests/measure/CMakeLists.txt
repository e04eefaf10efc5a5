hone_test_program(test_measurer test_measurer.c fake_gpu.c)
hone_add_test(unit.measurer unit test_measurer)

# Each backend's compiler takes hone's own kernels, and each device runs them alike.
hone_test_program(test_builtins test_builtins.c)
foreach(backend host opencl cuda hip)
  hone_add_test(unit.builtins_${backend} unit test_builtins ${backend})
endforeach()
# A compiler that was built and does not load is a failure, not a skip.
set(backends host cuda hip)
set(compilers cc nvrtc hiprtc)
foreach(backend compiler IN ZIP_LISTS backends compilers)
  if(TARGET hone_module_${compiler})
    set_property(TEST unit.builtins_${backend} PROPERTY SKIP_RETURN_CODE)
  endif()
endforeach()
