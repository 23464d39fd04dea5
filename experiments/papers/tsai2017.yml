title: "Graphene-SGX: A Practical Library OS for Unmodified Applications on SGX"
citation: Tsai et al., USENIX ATC 2017
cpu: Core i5-6500
items:
  - name: Figure 5
    title: Web servers, latency against throughput
    untestable: &gramine sgxlab cannot yet run Gramine, the successor of Graphene-SGX.
    claims:
      - {says: "lighttpd's peak in SGX, against Linux", published: 1x, tolerance: 10%}
      - {says: "Apache's peak in SGX, against Linux", published: -26%, tolerance: 15%}
      - {says: "nginx's peak on Linux, against SGX", published: 1.5x, tolerance: 15%}
      - {says: "lighttpd's latency without SGX, against Linux", published: +11% to +15%, tolerance: 5%}
      - {says: "Apache's latency without SGX, against Linux", published: +2% to +8%, tolerance: 5%}
      - {says: "nginx's peak without SGX, against Linux", published: 0.79x, tolerance: 10%}

  - name: Figure 6
    title: R, GCC and curl
    untestable: *gramine
    claims:
      - {says: "R in SGX, against Linux", published: below 2x, tolerance: none}
      - {says: GCC on 5 kLoC on Linux, published: 0.2 s, tolerance: 50%}
      - {says: GCC on 5 kLoC in SGX, published: 4.1 s, tolerance: 50%}
      - {says: GCC on 500 kLoC on Linux, published: 17.2 s, tolerance: 50%}
      - {says: GCC on 500 kLoC in SGX, published: 53.1 s, tolerance: 50%}
      - {says: "curl of 1 MB to 1 GB in SGX, against Linux", published: +7% to +61%, tolerance: 10%}

  - name: Figure 7
    title: Opening and reading a trusted file, and forking
    untestable: *gramine
    claims:
      - {says: An open on Linux, published: 0.85 us, tolerance: 50%}
      - {says: The first open of 64 KiB in SGX, published: 383 us, tolerance: 50%}
      - {says: The first open of 4 MiB in SGX, published: 21000 us, tolerance: 50%}
      - {says: A read on Linux, published: 0.1 us, tolerance: 50%}
      - {says: A read in SGX, published: 0.5 to 16.9 us, tolerance: 50%}
      - {says: A fork in SGX, published: 0.8 to 2.7 s, tolerance: 50%}

  - name: Section 5.2
    title: Creating an enclave
    untestable: *gramine
    claims:
      - {says: An enclave of 256 MiB, published: 0.5 s, tolerance: 50%}
      - {says: An enclave of 2 GiB, published: 5 s, tolerance: 50%}
