<EnclaveConfiguration>
  <ProdID>0</ProdID>
  <ISVSVN>0</ISVSVN>
  <!-- Minimum equals maximum throughout, so that SGX2 never adds a page or thread during timing. -->
  <StackMinSize>0x40000</StackMinSize>
  <StackMaxSize>0x40000</StackMaxSize>
  <HeapMinSize>0x200000</HeapMinSize>
  <HeapInitSize>0x200000</HeapInitSize>
  <HeapMaxSize>0x200000</HeapMaxSize>
  <TCSNum>1</TCSNum>
  <TCSMinPool>1</TCSMinPool>
  <TCSMaxNum>1</TCSMaxNum>
  <!-- Unbound, the SDK's default. -->
  <TCSPolicy>1</TCSPolicy>
  <DisableDebug>0</DisableDebug>
  <MiscSelect>0</MiscSelect>
  <MiscMask>0xFFFFFFFF</MiscMask>
</EnclaveConfiguration>
