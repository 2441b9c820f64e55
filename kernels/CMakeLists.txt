cleave_add_library(kernels OUTPUT cleave-kernels
  SOURCES builtin.c pixels.c tonemap/tonemap.c mandelbrot/mandelbrot.c mandelbrot/paint.c
          life/grid.c life/halo.c life/read.c life/rule.c life/run.c life/tactics.c life/write.c
          orbits/canvas.c orbits/draw.c orbits/grid.c orbits/planets.c orbits/search.c orbits/sky.c
          primes/curves.c primes/factor.c primes/limbs.c primes/mersenne.c primes/primality.c
          primes/rho.c
  USES runtime
  LINKS m ${CMAKE_DL_LIBS})

set(kernels cleave_kernels_objects SYMBOL_PREFIX clv_)
cleave_add_kernels(${kernels} SOURCE tonemap/tonemap.cl)
cleave_add_kernels(${kernels} SOURCE life/life.cl EXACT)
cleave_add_kernels(${kernels} SOURCE mandelbrot/mandelbrot.cl NAME mandelbrot_f64 FP64 EXACT UNEVEN)
cleave_add_kernels(${kernels} SOURCE mandelbrot/mandelbrot.cl NAME mandelbrot_f32 UNEVEN)
cleave_add_kernels(${kernels} SOURCE orbits/orbits.cl FP64 EXACT UNEVEN)
