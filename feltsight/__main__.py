from feltsight.cli import main

main()
