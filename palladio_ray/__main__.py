from palladio_ray.cli.app import main

main()
