# Builds with the conda environment in $KSTAGE_ENV. The environment is not activated, because that
# would export -DNDEBUG and -march=nocona.
if(NOT DEFINED ENV{KSTAGE_ENV})
  message(FATAL_ERROR "KSTAGE_ENV is not set: use make, or scripts/with-environment.sh cmake ...")
endif()
set(KSTAGE_ENV "$ENV{KSTAGE_ENV}")
set(CMAKE_CXX_COMPILER "${KSTAGE_ENV}/bin/x86_64-conda-linux-gnu-g++")
set(CMAKE_CXX_COMPILER_LAUNCHER "${KSTAGE_ENV}/bin/ccache")
set(CMAKE_PREFIX_PATH "${KSTAGE_ENV}")
set(CMAKE_IGNORE_PREFIX_PATH / /usr /usr/local)
# Code is a third of an idle process's memory, so the linker drops what is unused or doubled.
set(CMAKE_CXX_FLAGS_INIT "-ffunction-sections -fdata-sections -fvisibility-inlines-hidden")
set(CMAKE_EXE_LINKER_FLAGS_INIT
    "-B${KSTAGE_ENV}/bin -fuse-ld=mold -Wl,--as-needed,--gc-sections,--icf=safe")
set(CMAKE_BUILD_RPATH "${KSTAGE_ENV}/lib")
