# The programs and enclaves that need Intel's SDK, for its simulator and for hardware.

SDK = "$$SGX_SDK"
SSL = "$$SGX_SSL"
EDGE = $(STAGE)/edge
RUNTIMES = sgx-sim sgx
SIM = $(if $(filter %sgx-sim,$@),_sim)

ARRAYS_IN_MIB = 0 10 20 40 60 80 100 120 140 160
PROGRAMS = $(RUNTIMES:%=program.%)
HEAP_ENCLAVES = $(RUNTIMES:%=heap.%)
SSL_ENCLAVES = $(if $(SGX_SSL),$(RUNTIMES:%=sgx-ssl.%))
ARRAY_ENCLAVES = $(RUNTIMES:%=arrays.%)

EDGER = $(SDK)/bin/x64/sgx_edger8r --trusted-dir $(EDGE) --untrusted-dir $(EDGE) \
    --search-path . --search-path $(SDK)/include

ENCLAVE = $(COMPILE) -nostdinc -fvisibility=hidden -fpie -fstack-protector-strong \
    -I$(EDGE) -isystem $(SDK)/include -isystem $(SDK)/include/tlibc -nostdlib -L$(SDK)/lib64 \
    -Wl,-pie,-eenclave_entry,-Bstatic,-Bsymbolic,--no-undefined,--export-dynamic,--gc-sections \
    -Wl,-z,relro,-z,now,-z,noexecstack,--defsym,__ImageBase=0,--version-script=enclave/exports.lds
# The first argument is linked whole, and the second as needed.
trusted_libraries = -Wl,--whole-archive $(1) -lsgx_trts$(SIM) -Wl,--no-whole-archive \
    -Wl,--start-group $(2) -lsgx_tstdc -lsgx_tcxx -lsgx_tcrypto -lsgx_tservice$(SIM) -Wl,--end-group

.PHONY: sgx-programs enclaves signatures edge-routines $(PROGRAMS) $(HEAP_ENCLAVES) $(SSL_ENCLAVES) $(ARRAY_ENCLAVES)

sgx-programs: $(PROGRAMS)
enclaves: $(HEAP_ENCLAVES) $(SSL_ENCLAVES) $(ARRAY_ENCLAVES)

edge-routines: staging
	$(EDGER) enclave/bench.edl lifecycle/lifecycle.edl
	$(if $(SGX_SSL),$(EDGER) --search-path $(SSL)/include --search-path $(SSL)/include/nofilefunc \
	    --use-prefix cipher/sgx_ssl.edl)

# An RPATH, unlike a RUNPATH, also serves the libraries' own needs when a program is run by hand.
$(PROGRAMS): program.%: edge-routines
	$(LINK) -DSIMULATED=$(if $(SIM),1,0) -I$(EDGE) -isystem $(SDK)/include \
	    $(UNTRUSTED) $(wildcard runtime/sgx*.c) $(EDGE)/*_u.c \
	    $(if $(SGX_SSL),-DHAS_SGX_SSL -L$(SSL)/lib64 -lsgx_usgxssl) \
	    -L$(SDK)/lib64 -Wl,--whole-archive -lsgx_uswitchless -Wl,--no-whole-archive -lsgx_urts$(SIM) \
	    -Xlinker -rpath-link -Xlinker $(SDK)/lib64 -Wl,--disable-new-dtags,-rpath,'$$ORIGIN/../lib' \
	    -o $(BUNDLE)/bin/bench-$*

$(HEAP_ENCLAVES): edge-routines
	$(ENCLAVE) $(TRUSTED) cipher/sdk.c $(EDGE)/bench_t.c $(call trusted_libraries,-lsgx_tswitchless) \
	    $$(grep -q memset_verw $(EDGE)/bench_t.c || echo -DEDGER_WITHOUT_VERW) -o $(STAGE)/linked/$@.so

$(SSL_ENCLAVES): edge-routines
	$(ENCLAVE) -DIN_SGX_SSL_ENCLAVE -isystem $(SSL)/include -include tsgxsslio.h -L$(SSL)/lib64 \
	    $(CIPHER) cipher/openssl.c $(EDGE)/sgx_ssl_t.c \
	    $(call trusted_libraries,-lsgx_tsgxssl,-lsgx_tsgxssl_crypto -lsgx_pthread) -o $(STAGE)/linked/$@.so

$(ARRAY_ENCLAVES): arrays.%: edge-routines
	set -e; for mib in $(ARRAYS_IN_MIB); do for build in O0 O2; do \
	    size=$$mib; [ $$mib = 0 ] || size=$${mib}MiB; \
	    $(ENCLAVE) -$$build -DARRAY_MIB=$$mib lifecycle/array.c $(EDGE)/lifecycle_t.c $(call trusted_libraries) \
	        -o $(STAGE)/linked/array-$$size-$$build.$*.so; \
	done; done

signatures: enclaves
	$(PYTHON) -I -S tools/sign_enclaves.py $(STAGE)/linked $(SDK)/bin/x64/sgx_sign $(BUNDLE)/enclaves
