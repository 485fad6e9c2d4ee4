# kstage has no assert() of its own, and those of Abseil's containers would be a tenth of its code.
# The debug and sanitizer builds keep them.
add_compile_definitions($<$<CONFIG:Release>:NDEBUG>)

kstage_precompile(product)

# A layer may link only to those before it.
foreach(layer base value kube schema patch net lang validation cluster apiserver gateway runtime stage kubelet
              endpoint controllers engine explain results gaps served scenario snapshot local_cluster cli)
  add_subdirectory(${layer})
endforeach()
