from autodecision.cli.app import main

main()
