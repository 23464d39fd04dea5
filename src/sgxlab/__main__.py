from sgxlab.cli import main

main()
