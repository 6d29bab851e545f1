from dlcore.cli import main

main()
