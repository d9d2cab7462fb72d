from oovimpute.cli import run

run()
