;; What the build needs on GNU Guix: guix shell -m scripts/manifest.scm -- make
;; UNTRIED: it has not been run on a Guix system.
(specifications->manifest
 '("bash" "coreutils" "diffutils" "sed" "make" "gcc-toolchain" "clang" "pkg-config"
   "bpftool" "libbpf" "elfutils" "libiberty" "zlib" "zstd:lib" "uthash"))
