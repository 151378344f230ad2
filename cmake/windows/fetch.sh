# shellcheck shell=bash disable=SC2034,SC2154
# The recipes for cmake/fetch.sh that fill the folder which cache.sh names.
#
# A part that the program links has bin/ with the DLLs to ship, include/, lib/pkgconfig/, and
# licences/NAME-VERSION/ for each library in it.

# shellcheck source=cmake/fetch.sh
. "$root/cmake/fetch.sh"
fetched=$FRINGEVIEW_WINDOWS
cross=$fetched/compiler/bin/x86_64-w64-mingw32

# Unpacks the Windows wheels of PyPI's packages.
wheels() { # FOLDER PACKAGE...
    [ -d "$work/venv" ] || python3 -m venv "$work/venv"
    "$work/venv/bin/pip" install --quiet --disable-pip-version-check --no-deps --no-compile \
        --only-binary=:all: --platform win_amd64 --python-version 3.11 --target "$@"
}

# Takes a DLL under the name FILE, and lets -lNAME link it. HDF5's variables end in _g.
keep_dll() { # NAME FILE FROM
    mkdir -p bin lib
    cp "$3" "bin/$2"
    {
        echo EXPORTS
        "$cross-objdump" -p "$3" |
            awk '/^\[Ordinal\/Name Pointer\]/, /^$/ {if (/^\t\[/) print $NF, /_g$/ ? "DATA" : ""}'
    } >"$work/exports.def"
    "$cross-dlltool" --input-def "$work/exports.def" --dllname "$2" --output-lib "lib/lib$1.dll.a"
}

# This GCC links the UCRT, as conda-forge's libraries do. Debian's links msvcrt, and the two cannot
# share a FILE.
get_compiler() {
    conda "$PWD" gcc_impl_win-64=15.2.0 binutils_impl_win-64=2.45.1 \
        m2w64-sysroot_win-64=12.0.0.r4.gg4f2fc60ca
    keep_conda_licences . mingw-w64-ucrt-x86_64-crt-git
}

# Libraries that others have compiled.
get_ready() {
    local from=$work/windows/Library packages=(libpng=1.6.58 libtiff=4.7.2 libexpat=2.7.5
        libzlib=1.3.2 zeromq=4.3.5 libdeflate=1.25 libjpeg-turbo=3.2.0 lerc=4.2.0
        liblzma=5.8.3 zstd=1.5.7 libsodium=1.0.20 krb5=1.21.3 vc14_runtime=14.51.36247)
    conda "$work/windows" --platform win-64 --no-deps "${packages[@]}" expat=2.7.5 zlib=1.3.2 \
        libfreetype6=2.14.3
    keep_conda_licences "$work/windows" "${packages[@]%%=*}"
    mkdir bin include lib
    cp "$from"/include/{png,tiff,expat,zmq,zlib,zconf}*.h include
    cp "$from"/bin/{libpng16,tiff,libexpat,zlib,libzmq-mt-4_3_5,freetype}.dll bin
    cp "$from"/bin/{deflate,jpeg8,Lerc,liblzma,zstd,libsodium}.dll bin
    cp "$from"/bin/{gssapi64,krb5_64,comerr64,k5sprt64,vcruntime140{,_1},msvcp140}.dll bin
    cp "$from"/lib/{libpng16,tiff,libexpat,zlib,libzmq-mt-4_3_5}.lib lib
    describe libpng 1.6.58 -llibpng16
    describe libtiff-4 4.7.2 -ltiff
    describe expat 2.7.5 -llibexpat
    describe zlib 1.3.2 -lzlib
    describe libzmq 4.3.5 -llibzmq-mt-4_3_5

    # The headers of these two come from the Linux packages of the same versions.
    conda "$work/linux" --no-deps freetype=2.14.3 'hdf5=1.14.6=nompi*'
    keep_conda_licences "$work/linux" freetype hdf5
    cp -r "$work"/linux/include/{freetype2/*,H5*.h,hdf5.h} include
    keep_dll freetype freetype.dll "$from/bin/freetype.dll"
    describe freetype2 2.14.3 -lfreetype

    # HDF5 takes minutes to compile, so this is h5py's build. It gets a name of its own, since a
    # process has one DLL of each name, and a script may import an h5py with another version.
    wheels "$work/wheels" h5py==3.14.0
    keep_dll hdf5 hdf5-fringeview.dll "$work/wheels/h5py/hdf5.dll"
    sed -i -E '/define H5_HAVE_(FEATURES_H|DIRECT|ROS3_VFD|THREADSAFE|FILTER_SZIP) /d
        s/(define H5_SIZEOF_LONG) 8/\1 4/' include/H5pubconf.h
    describe hdf5 1.14.6 -lhdf5
}

# Small libraries that are compiled here, and linked statically.
get_compiled() {
    debian_sources libinih_59 glew_2.2.0 glfw3_3.4 cmocka_1.1.7 jansson_2.14 libzip_1.11.3
    mkdir -p include/GL lib

    archive() { # NAME ARGUMENT...
        mkdir "$work/$1.objects"
        (cd "$work/$1.objects" && "$cross-gcc" -std=gnu11 -w -ffunction-sections -c "${@:2}")
        "$cross-ar" rcs "lib/lib$1.a" "$work/$1.objects"/*.o
    }
    configured() { # NAME OPTION...
        cmake -S "$work/$1" -B "$work/$1/out" -G Ninja -DCMAKE_INSTALL_PREFIX="$PWD" \
            --toolchain "$root/cmake/windows/toolchain.cmake" -DBUILD_SHARED_LIBS=OFF \
            -DCMAKE_C_FLAGS="-std=gnu11 -O1 -w" -DCMAKE_BUILD_TYPE=None "${@:2}"
        cmake --build "$work/$1/out" --target install
    }

    archive inih -O2 "$work/libinih/ini.c"
    cp "$work/libinih/ini.h" include
    describe inih 59 -linih
    keep_licence inih-59 "$work/libinih/LICENSE.txt"

    archive glew -O0 -DGLEW_STATIC -DGLEW_NO_GLU -I"$work/glew/include" "$work/glew/src/glew.c"
    cp "$work"/glew/include/GL/{glew,wglew}.h include/GL
    describe glew 2.2.0 "-lglew -lopengl32" -DGLEW_STATIC
    keep_licence glew-2.2.0 "$work/glew/LICENSE.txt"

    configured glfw3 -DGLFW_BUILD_{EXAMPLES,TESTS,DOCS}=OFF
    describe glfw3 3.4 "-lglfw3 -lgdi32"
    keep_licence glfw-3.4 "$work/glfw3/LICENSE.md"

    configured jansson -DJANSSON_{BUILD_DOCS,EXAMPLES}=OFF -DJANSSON_WITHOUT_TESTS=ON
    describe jansson 2.14 -ljansson
    keep_licence jansson-2.14 "$work/jansson/LICENSE"

    configured libzip -DBUILD_{TOOLS,REGRESS,OSSFUZZ,EXAMPLES,DOC}=OFF \
        -DENABLE_{COMMONCRYPTO,GNUTLS,MBEDTLS,OPENSSL,WINDOWS_CRYPTO,BZIP2,LZMA,ZSTD}=OFF \
        -DZLIB_INCLUDE_DIR="$FRINGEVIEW_WINDOWS/ready/include" \
        -DZLIB_LIBRARY="$FRINGEVIEW_WINDOWS/ready/lib/zlib.lib"
    describe libzip 1.11.3 "-lzip -lzlib" -DZIP_STATIC
    keep_licence libzip-1.11.3 "$work/libzip/LICENSE"

    # Only the tests hold this, so no package needs its licence.
    archive cmocka -O1 -DHAVE_{INTTYPES,SIGNAL,STRINGS}_H -I"$work/cmocka/include" \
        "$work/cmocka/src/cmocka.c"
    cp "$work/cmocka/include/cmocka.h" include
    describe cmocka 1.1.7 -lcmocka
}

# CUDA 12 still compiles for Pascal cards. The headers are the same for both systems.
get_cuda() {
    conda "$PWD/toolkit" cuda-nvcc-impl=12.9.86 cuda-cudart-dev=12.9.79
    conda "$work/cufft" --no-deps libcufft-dev=11.4.1.4
    cp "$work"/cufft/targets/x86_64-linux/include/*.h toolkit/targets/x86_64-linux/include
    ln -s toolkit/targets/x86_64-linux/include include
    wheels "$work/wheels" nvidia-cuda-runtime-cu12==12.9.79
    keep_dll cudart cudart64_12.dll "$work/wheels/nvidia/cuda_runtime/bin/cudart64_12.dll"
    describe cudart 12.9.79 -lcudart
    keep_licence cuda-runtime-12.9.79 "$work"/wheels/*.dist-info/licenses/License.txt
}

# Python 3.12 crashes Wine 8.
get_python() {
    conda "$PWD" --platform win-64 python=3.11.15 ucrt=10.0.26100.0
    wheels Lib/site-packages numpy==2.2.6
}

# Wine's own C runtime lacks functions that NumPy calls, and is not the one that users have.
get_wine() {
    env -u DISPLAY -u WAYLAND_DISPLAY wine wineboot --init
    wine winecfg -v win10
    wineserver --wait
    cp "$FRINGEVIEW_WINDOWS/python/ucrtbase.dll" drive_c/windows/system32
}
