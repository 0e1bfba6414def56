"""What a `Model` can be asked. Each task joins the stages up for one of its methods."""
