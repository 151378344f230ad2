name: fringeview
display_name: fringeview
contributions:
  commands:
    - id: fringeview.get_reader
      title: Reconstruct raw OCT spectra
      python_name: fringeview._napari:get_reader
  readers:
    # napari offers a reader by the name alone. So the endings of pictures and arrays that it opens
    # itself are not here, and such a recording is reached through the settings file beside it.
    - command: fringeview.get_reader
      accepts_directories: false
      filename_patterns:
        - "*.raw"
        - "*.raw.gz"
        - "*.oct"
        - "*.bin"
        - "*.bin.gz"
        - "*.dat"
        - "*.mat"
        - "*eader.xml"  # ThorImage's Header.xml; a pattern cannot hold a capital
        - "*.fringeview.ini"
