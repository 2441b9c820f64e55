cleave_add_test(kernels SOURCES mandelbrot.c tonemap.c LINKS Cleave::kernels_static m)
target_compile_options(test_kernels PRIVATE -ffp-contract=off)
