# make bundle OUT=<dir> [SGX_SDK=<dir>]   builds <dir>/bundle
# make check  OUT=<dir> [SGX_SDK=<dir>]   only compiles and links, with warnings as errors
#
# Make cannot name files that contain spaces, so OUT and SGX_SDK reach recipes through the environment
# and every target is phony. A build takes seconds and never reuses a stale file.

OUT ?= build
SGX_SDK ?=
CC = gcc
PYTHON = python3
EXTRA_CFLAGS =

ifeq ($(strip $(OUT)),)
$(error OUT is empty; name a folder to build in)
endif

export OUT SGX_SDK
export STAGING := $(OUT)/.bundle-staging
export TMPDIR := $(STAGING)

STAGE = "$$STAGING"
BUNDLE = $(STAGE)/bundle
SDK = "$$SGX_SDK"

# Without -fno-builtin-malloc, the shim's malloc and memset would become a calloc that the SDK does not make.
FLAGS = $(strip -std=gnu11 -O2 -Wall -Wextra -Werror -fno-builtin-malloc $(EXTRA_CFLAGS))
COMPILE = $(CC) $(FLAGS) -pipe -I.
UNTRUSTED = $(sort $(wildcard harness/*.c benchmarks/*.c))
TRUSTED = $(sort $(wildcard enclave/*.c))
ENCLAVES = $(patsubst enclave/%.config.xml,%,$(wildcard enclave/*.config.xml))

# Binding at start-up keeps the loader out of the first timed call.
PROGRAM = $(COMPILE) -D_GNU_SOURCE -Wl,-z,now $(UNTRUSTED)

SGX_RUNTIMES = $(if $(SGX_SDK),sgx-sim sgx)
SGX_PROGRAMS = $(SGX_RUNTIMES:%=program-%)
SGX_ENCLAVES = $(SGX_RUNTIMES:%=enclave-%)
program-sgx-sim enclave-sgx-sim: SGX_MODE = SIM
program-sgx enclave-sgx: SGX_MODE = HW
SIM = $(if $(filter SIM,$(SGX_MODE)),_sim)

.PHONY: bundle check binaries staging native edge-routines signatures $(SGX_PROGRAMS) $(SGX_ENCLAVES)

bundle: binaries $(if $(SGX_SDK),signatures)
	$(PYTHON) -I -S tools/finish_bundle.py $(BUNDLE) --sdk=$(SDK) --cflags='$(FLAGS)' \
	    --compiler="$$($(CC) --version | head -n 1)"
	rm -rf "$$OUT/bundle"
	mv $(BUNDLE) "$$OUT/bundle"
	rm -rf $(STAGE)

check: binaries
	rm -rf $(STAGE)

binaries: native $(SGX_PROGRAMS) $(SGX_ENCLAVES)

staging:
	@test -z $(SDK) || test -x $(SDK)/bin/x64/sgx_edger8r || { \
	    echo "error: SGX_SDK=$$SGX_SDK has no bin/x64/sgx_edger8r" >&2; \
	    echo "fix: name the sgxsdk folder that Intel's installer made, or build with SGX_SDK=" >&2; exit 1; }
	rm -rf $(STAGE)
	mkdir -p $(BUNDLE)/bin $(STAGE)/native $(STAGE)/sgx

native: staging
	$(PYTHON) -I -S tools/native_shim.py enclave/bench.edl $(STAGE)/native
	$(PROGRAM) -I$(STAGE)/native runtime/native.c $(STAGE)/native/shim.c $(TRUSTED) \
	    -o $(BUNDLE)/bin/bench-native

edge-routines: staging
	$(SDK)/bin/x64/sgx_edger8r --trusted-dir $(STAGE)/sgx --untrusted-dir $(STAGE)/sgx enclave/bench.edl

# An RPATH, unlike a RUNPATH, also serves the libraries' own needs when a program is run by hand.
$(SGX_PROGRAMS): program-%: edge-routines
	$(PROGRAM) -DSIMULATED=$(if $(SIM),1,0) -I$(STAGE)/sgx -isystem $(SDK)/include \
	    runtime/sgx.c $(STAGE)/sgx/bench_u.c -pthread -L$(SDK)/lib64 -lsgx_urts$(SIM) \
	    -Xlinker -rpath-link -Xlinker $(SDK)/lib64 -Wl,--disable-new-dtags,-rpath,'$$ORIGIN/../lib' \
	    -o $(BUNDLE)/bin/bench-$*

$(SGX_ENCLAVES): enclave-%: edge-routines
	$(COMPILE) -nostdinc -fvisibility=hidden -fpie -fstack-protector-strong \
	    -I$(STAGE)/sgx -isystem $(SDK)/include -isystem $(SDK)/include/tlibc \
	    $(TRUSTED) $(STAGE)/sgx/bench_t.c -nostdlib -L$(SDK)/lib64 \
	    -Wl,--whole-archive -lsgx_trts$(SIM) -Wl,--no-whole-archive \
	    -Wl,--start-group -lsgx_tstdc -lsgx_tcxx -lsgx_tcrypto -lsgx_tservice$(SIM) -Wl,--end-group \
	    -Wl,-pie,-eenclave_entry,-Bstatic,-Bsymbolic,--no-undefined,--export-dynamic,--gc-sections \
	    -Wl,-z,relro,-z,now,-z,noexecstack,--defsym,__ImageBase=0,--version-script=enclave/exports.lds \
	    -o $(STAGE)/sgx/$*.so

# Each configuration is signed for each runtime, with a key that lives only as long as this recipe.
signatures: $(SGX_ENCLAVES)
	mkdir -p $(BUNDLE)/enclaves
	set -e; trap 'rm -f $(STAGE)/key.pem' EXIT; umask 077; \
	openssl genrsa -3 -out $(STAGE)/key.pem 3072; \
	for runtime in $(SGX_RUNTIMES); do for name in $(ENCLAVES); do \
	    $(SDK)/bin/x64/sgx_sign sign -key $(STAGE)/key.pem -config enclave/$$name.config.xml \
	        -enclave $(STAGE)/sgx/$$runtime.so -out $(BUNDLE)/enclaves/$$name.$$runtime.so; \
	done; done
