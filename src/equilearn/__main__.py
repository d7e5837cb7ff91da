from equilearn.cli import main

raise SystemExit(main())
