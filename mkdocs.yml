# `make docs` builds the manual into build/site. Its pages load nothing from the network.
site_name: megimg
site_dir: build/site
strict: true
use_directory_urls: false # so that links work when a page is opened as a file
hooks:
  - tools/site_hooks.py

theme:
  name: mkdocs
  highlightjs: false # it would come from a CDN; Pygments colours the code instead
  navigation_depth: 3
extra_css:
  - site.css

markdown_extensions:
  - attr_list
  - codehilite:
      guess_lang: false
      noclasses: true
  - def_list

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Home: index.md
  - Basics:
      - getting-started.md
      - conventions.md
      - coming-from.md
  - Jobs:
      - sites.md
      - shops.md
      - scans.md
  - Operators:
      - Overview: operators.md
      - resize.md
      - warps.md
      - matrices.md
      - colour.md
      - blur.md
      - filters.md
      - tone.md
      - compositing.md
      - pooling.md
      - arrays.md
      - gradients.md
  - Files:
      - files.md
      - metadata.md
      - measurements.md
      - pipelines.md
      - augmentation.md
      - recipes.md
      - command-line.md
      - batches.md
      - large-images.md
  - Reference:
      - api.md
      - commands.md
      - performance.md
      - changelog.md
  - Project:
      - architecture.md
      - development.md
      - contributing.md
