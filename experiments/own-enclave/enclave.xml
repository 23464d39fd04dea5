<EnclaveConfiguration>
  <StackMaxSize>0x40000</StackMaxSize>
  <HeapMaxSize>0x400000</HeapMaxSize>
  <TCSNum>1</TCSNum>
  <DisableDebug>0</DisableDebug>
</EnclaveConfiguration>
